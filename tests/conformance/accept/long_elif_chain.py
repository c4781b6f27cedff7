# A chain of many arms, which is lowered in runs.
def pick(x : In[float]) -> float:
    if x < 0.0:
        return 1.0 * x
    elif x < 1.0:
        return 2.0 * x
    elif x < 2.0:
        return 3.0 * x
    elif x < 3.0:
        return 4.0 * x
    elif x < 4.0:
        return 5.0 * x
    elif x < 5.0:
        return 6.0 * x
    elif x < 6.0:
        return 7.0 * x
    elif x < 7.0:
        return 8.0 * x
    elif x < 8.0:
        return 9.0 * x
    elif x < 9.0:
        return 10.0 * x
    else:
        return x * x

d_pick = rev_diff(pick)

#! check: ok
#! run: pick x=6.5 -> {"return": 52.0}
#! run: d_pick x=7.5 _dreturn=1 -> {"_dx": 9.0}
#! run: d_pick x=11.0 _dreturn=1 -> {"_dx": 22.0}
