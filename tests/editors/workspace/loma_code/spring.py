class Spring:
    stiffness : float
    rest : float

# The energy of a chain of springs, one for each work item.
@simd
def energy(x : In[Array[float]], spring : In[Spring], total : Out[float]):
    i : int = thread_id()
    stretch : float = x[i + 1] - x[i] - spring.rest
    atomic_add(total, 0.5 * spring.stifness * stretch * stretch)

forces = rev_diff(energy)
