def count(n : In[int]) -> int:
    k : int = 0
    total : int = 0
    while (k < n, max_iter := 10):
        total = total + k
        k = k + 1
    return total
