# Loops that a `range` would change.
def read_afterwards(n : In[int]) -> int:
    k : int
    s : int
    while (k < n, max_iter := 10):
        s = s + k
        k = k + 2
    return 100 * s + k

def read_on_the_next_trip(n : In[int]) -> int:
    k : int
    s : int
    while (n > 0, max_iter := 10):
        s = 10 * s + k
        k = 0
        while (k < n, max_iter := 10):
            s = s + 1
            k = k + 1
        n = n - 1
    return s

def moving_bound(n : In[int]) -> int:
    k : int
    while (k < n, max_iter := 10):
        n = n - 1
        k = k + 1
    return n

def aliased_bound(sizes : In[Array[int]], out : Out[Array[int]]):
    k : int
    while (k < sizes[0], max_iter := 10):
        out[k] = 2
        k = k + 1

def shrink(v : Out[Array[int]]):
    aliased_bound(v, v)

def float_bound(x : In[float]) -> int:
    k : int
    s : int
    while (k < x, max_iter := 10):
        s = s + 1
        k = k + 1
    return s

#! check: ok
#! run: read_afterwards n=5 -> {"return": 606}
#! run: read_on_the_next_trip n=2 -> {"return": 23}
#! run: moving_bound n=6 -> {"return": 3}
#! run: shrink v=[4,7,7,7] -> {"v": [2, 2, 7, 7]}
#! run: float_bound x=2.5 -> {"return": 3}
