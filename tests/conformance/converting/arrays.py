# An In array may be written, and may be an Out array too.
def clear(a : In[Array[float]]):
    a[0] = 0.0

def clear_through(a : In[Array[float]], b : In[Array[float]]) -> float:
    clear(a)
    return a[0] + b[0]

def running(a : In[Array[float]], out : Out[Array[float]]):
    out[1] = a[0] + a[1]
    out[2] = a[1] + a[2]

def pass_on(a : In[Array[float]], out : Out[Array[float]]):
    running(a, out)

def in_place(v : Out[Array[float]], w : In[Array[float]]) -> float:
    pass_on(v, v)
    return clear_through(v, w)

#! check: ok
#! run: in_place v=[1,2,4] w=[8] -> {"return": 8.0, "v": [0.0, 3.0, 7.0]}
