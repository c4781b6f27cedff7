"""Names of the full dialect are free in classic loma."""
import math  # Ignored.

@jit
def range(n : In[int]) -> int:
    return n + 1

def f(n : In[int],  # How many.
      float : In[float]) -> float:
    range : int = range(n)
    k : int
    total : float
    while (k < range and  # Not too far.
           total < 100.0,  # Nor too large.
           max_iter := 10):
        total = (total +  # So far.
                 int2float(k / n) * float)
        k = k + 1
    if n > 1: k = 2; total = total * k
    return total

#! check: ok
#! run: f n=2 float=1.5 -> {"return": 3.0}
