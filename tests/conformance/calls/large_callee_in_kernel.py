# Lanes call a function that stays a call, from both arms of a branch and from a loop.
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

@simd
def spread(x : In[Array[float]], w : In[Array[float]], y : Out[Array[float]]):
    me : int = thread_id()
    k : int
    if x[me] > 0.0:
        bend20(x[me], w, y[me])
    else:
        while (k < me / 4, max_iter := 9):
            bend20(0.5 * x[me], w, y[me])
            k = k + 1

d_spread = rev_diff(spread)

#! check: ok
#! run: spread x=[0.7,-1.1,1.3,0.2,-0.6,-1.9,0.9,-0.3,-1.4,1.8,-0.8] w=[0.9,-0.4,0.3,0.8,0.5,0.2] y=[1,-0.5,0.25,2,1,1,-1,0.5,0.3,1,-0.7] --work 11 -> {"y": [0.50710114, -0.5, 0.13189954, 0.20779953, -0.28739442, -0.93232832, 1.5774478, -0.0664805, -2.3256187, 1.6068803, -1.5879041]}
#! run: d_spread x=[0.7,-1.1,1.3,0.2,-0.6,-1.9,0.9,-0.3,-1.4,1.8,-0.8] w=[0.9,-0.4,0.3,0.8,0.5,0.2] y=[1,-0.5,0.25,2,1,1,-1,0.5,0.3,1,-0.7] --work 11 -> {"_dx": [0.0011546126, 0.0, 3.9080899e-05, 0.0081431226, 0.012260976, 0.0017811152, -0.00056756785, 0.008650536, -0.36884778, -0.00012944295, 0.85789372], "_dw": [0.50405925, -0.10982171, 0.0, 0.0, 0.0, 0.0]}
