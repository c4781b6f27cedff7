# The halves of a reversed callee, and their tape, are reversed again.
def bend(x : In[float], w : In[Array[float]]) -> float:
    k : int
    while (x * x > 0.1 + 0.2 * k, max_iter := 9):
        x = 0.9 * sin(x) + 0.1 * w[k]
        k = k + 1
    if x > 0.0:
        x = x * w[0] + 0.5
    else:
        x = exp(x) - 1.7
    return x

def bend4(x : In[float], w : In[Array[float]]) -> float:
    return bend(bend(bend(bend(x, w), w), w), w)

# Too large to be inlined.
def bend20(x : In[float], w : In[Array[float]], y : Out[float]):
    y = y * x + bend4(bend4(x, w), w) + bend4(-x, w) * bend4(bend4(y, w), w)

def total(x : In[float], w : In[Array[float]]) -> float:
    y : float = 0.3
    bend20(x, w, y)
    bend20(y, w, y)
    return y

r_total = rev_diff(total)
rr_total = rev_diff(r_total)

#! check: ok
#! run: r_total x=0.7 w=[0.9,-0.4,0.3,0.8,0.5,0.2] _dreturn=1 -> {"_dx": 0.007760954, "_dw": [-0.1163774, 0.045762092, 0.0, 0.0, 0.0, 0.0]}
#! run: rr_total x=0.7 _dx=1 w=[0.9,-0.4,0.3,0.8,0.5,0.2] _dw=[0,1,0,0,0,0] _dw2=[0,0,0,0,0,0] _dreturn=1 -> {"_dx2": 0.20767859, "_dw2": [-0.034043807, 0.054500308, 0.0, 0.0, 0.0, 0.0], "_d_dreturn": 0.053523046}
