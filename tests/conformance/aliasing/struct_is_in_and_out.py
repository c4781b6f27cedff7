# A struct passed by value keeps its array while the callee writes the original.
class Pair:
    cells : Array[float, 2]

def swap(old : In[Pair], new : Out[Pair]):
    new.cells[0] = old.cells[1] * old.cells[0]
    new.cells[1] = old.cells[0]

def twice(pair : In[Pair]) -> Pair:
    swap(pair, pair)
    swap(pair, pair)
    return pair

d_twice = rev_diff(twice)

#! check: ok
#! run: twice pair={"cells":[1.5,-2.0]} -> {"return": {"cells": [-4.5, -3.0]}}
#! run: d_twice pair={"cells":[1.5,-2.0]} _dreturn={"cells":[1,0.5]} -> {"_dpair": {"cells": [-7.0, 3.0]}}
