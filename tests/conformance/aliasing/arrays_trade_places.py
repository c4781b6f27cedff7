# Assigning an unsized array rebinds it. Here two fields are double-buffered, one of them in rows.
def advance(a : In[Array[float]], next_a : In[Array[float]], b : In[Array[float]], next_b : In[Array[float]]):
    next_a[0] = a[0] * b[0] + 0.1
    next_b[0] = sin(a[0]) + b[0]

def simulate(a : In[Array[float]], next_a : In[Array[float]], b : In[Array[float]], next_b : In[Array[float]],
             rows : In[Array[Array[float]]], spare : In[Array[float]], n : In[int]) -> float:
    b = rows[n - 3]
    while (n > 0, max_iter := 9):
        advance(a, next_a, b, next_b)
        spare = a
        a = next_a
        next_a = spare
        spare = b
        b = next_b
        next_b = spare
        n = n - 1
    return a[0] * b[0]

d_simulate = rev_diff(simulate)

#! check: ok
#! run: simulate a=[0.7] next_a=[0] b=[] next_b=[0] rows=[[0.4],[1.3,9]] spare=[] n=3 -> {"return": 1.5191637}
#! run: d_simulate a=[0.7] next_a=[0] b=[] next_b=[0] rows=[[0.4],[1.3,9]] spare=[] n=4 _dreturn=1 -> {"_da": [382.75128], "_dnext_a": [0.0], "_db": [], "_dnext_b": [0.0], "_drows": [[0.0], [309.59123, 0.0]], "_dspare": [], "_dn": 0}
