# One function for each rule of the C ABI. The hosts beside it call them all.
class Body:
    id : int
    mass : float
    position : Array[float, 2]

class Series:
    count : int
    data : Array[float]

def moved(body : In[Body], by : In[float]) -> Body:
    body.position[1] = body.position[1] + by
    return body

def moment(bodies : In[Array[Body]], count : In[int]) -> float:
    total : float
    k : int
    while (k < count, max_iter := 100):
        total = total + bodies[k].mass * bodies[k].position[0] * bodies[k].position[0]
        k = k + 1
    return total

def corner(rows : In[Array[Array[float]]], series : In[Series], product : Out[float]):
    product = rows[1][2] * series.data[series.count - 1]

def shift(source : In[Array[int]], target : Out[Array[int]]):
    target[1] = source[0]
    target[2] = source[1]

def floor(x : In[int], by : In[int]) -> int:
    return x / by

@simd
def springs(x : In[Array[float]], k : In[float], energy : Out[float]):
    d : float = x[thread_id() + 1] - x[thread_id()]
    atomic_add(energy, 0.5 * k * d * d)

@simd
def products(x : In[Array[float]], y : In[Array[float]], z : Out[Array[float]]):
    z[thread_id()] = x[thread_id()] * y[thread_id()]

@simd
def shares(parts : In[Array[int]], share : Out[Array[int]]):
    share[thread_id()] = 60 / parts[thread_id()]

f_moment = fwd_diff(moment)
r_moment = rev_diff(moment)
r_corner = rev_diff(corner)
r_springs = rev_diff(springs)
r_products = rev_diff(products)
