# Loops that do nothing with their counter but count.
def nested(a : In[Array[float]], rows : In[int], columns : In[int]) -> float:
    total : float = 0
    i : int = 0
    j : int
    while (i < rows, max_iter := 10):
        while (columns > j, max_iter := 10):
            total = total + a[i * columns + j]
            j = 1 + j  # The next column.
        j = 0
        i = i + 1
    return total

def strides(n : In[int]) -> int:
    k : int
    digits : int
    k = n - 1
    while (k >= 0, max_iter := 10):
        digits = digits * 10 + k
        k = k - 2
    k = 1
    while (k <= n - 1, max_iter := 10):
        digits = 2 * digits
        k = k + 1
    while (n > 0, max_iter := 10):
        digits = digits + 1
        n = n - 1
    return digits

def resumed(first : In[int], sizes : In[Array[int]], out : Out[Array[float]]):
    while (first <= sizes[0], max_iter := 10):
        out[first] = first / 2
        first = first + 1

#! check: ok
#! run: nested a=[1,2,3,4,5,6] rows=2 columns=3 -> {"return": 21.0}
#! run: strides n=5 -> {"return": 6725}
#! run: strides n=-1 -> {"return": 0}
#! run: resumed first=1 sizes=[2] out=[9,9,9,9] -> {"out": [9.0, 0.0, 1.0, 9.0]}
