# Conversions, quotients and comparisons.
def quotients(a : In[int], b : In[int], out : Out[Array[int, 4]]):
    k : int
    out[0] = (a + 1) / b * 2
    out[1] = a
    out[1] = out[1] / b
    while (k < 4, max_iter := 4):
        out[2] = out[2] + k / 2
        k = k + 1
    out[3] = 7 / 2

def mixed(x : In[float], n : In[int], cut : Out[int]) -> float:
    whole : int = x * 2
    wide : float = n
    flag : int = x > 0.0
    third : float = 1.0 / 3.0
    cut = n
    cut = cut + x
    if (flag):
        cut = cut + float2int(x) + whole
    return wide / 2 + (x > 0.0) / 2 + (x > 0.0) * n * n / int2float(n) + third

def band(x : In[float]) -> int:
    if x < 0.0:
        return 0
    else:
        if x < 1.0:
            # The first.
            return 1
        else:
            if (x < 2.0 or
                x == 5.0):
                return 2
            else:  # The rest.
                if x < 3.0:
                    return 3
                else:
                    return 4

def slope(x : In[_dfloat]) -> _dfloat:
    return make__dfloat(x.dval, 1)

#! check: ok
#! run: quotients a=-8 b=3 -> {"out": [-4, -2, 2, 3]}
#! run: quotients a=7 b=-2 -> {"out": [-8, -3, 2, 3]}
#! run: quotients a=-2147483648 b=-1 -> {"out": [-2, -2147483648, 2, 3]}
#! run: mixed x=1.75 n=65536 -> {"return": 98304.833, "cut": 65541}
#! run: mixed x=-1.75 n=3 -> {"return": 1.8333333, "cut": 1}
#! run: band x=5 -> {"return": 2}
#! run: band x=3.5 -> {"return": 4}
#! run: slope x={"val":1,"dval":2} -> {"return": {"val": 2.0, "dval": 1.0}}
