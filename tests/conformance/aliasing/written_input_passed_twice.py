# A write through one In array shows through the other, also in a derivative called from loma.
def fold(a : In[Array[float]], b : In[Array[float]]) -> float:
    a[0] = a[0] * b[1]
    return b[0] * a[1]

d_fold = rev_diff(fold)

def both(v : In[Array[float]], da : Out[Array[float]]) -> float:
    d_fold(v, da, v, da, 1.0)
    return v[0]

#! check: ok
#! run: both v=[1.5,-2.0] da=[10,20] -> {"da": [14.0, 14.0], "return": 1.5}
