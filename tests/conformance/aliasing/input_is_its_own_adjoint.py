# One array is the input, its adjoint and the seed. The gradient is that of the values at the call.
def mix(v : In[Array[float]], y : Out[Array[float]]):
    k : int
    while (k < 2, max_iter := 2):
        y[k] = v[k] * v[k + 1] * v[0]
        k = k + 1

d_mix = rev_diff(mix)

def step(v : Out[Array[float]]):
    d_mix(v, v, v)

f_step = fwd_diff(step)

#! check: ok
#! run: step v=[1.5,-2.0,0.5] -> {"v": [-5.5, -0.125, 6.5]}
#! run: f_step v=[{"val":1.5,"dval":1},{"val":-2,"dval":0.5},{"val":0.5,"dval":0}] -> {"v": [{"val": -5.5, "dval": -9.75}, {"val": -0.125, "dval": 6.625}, {"val": 6.5, "dval": 1.0}]}
