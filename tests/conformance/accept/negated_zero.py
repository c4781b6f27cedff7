# Unary minus subtracts from zero, as in the course compiler, so it gives no negative zero.
def signs(x : In[float], negated : Out[int], product : Out[int]):
    negated = 1.0 / -x > 0.0
    product = 1.0 / (-1.0 * x) > 0.0

#! check: ok
#! run: signs x=0.0 -> {"negated": 1, "product": 0}
