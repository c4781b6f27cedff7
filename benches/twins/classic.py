"""The kernels of generic.loma, with everything written out."""


@simd
def swing(starts : In[Array[float]], drag : In[float], count : In[int], ends : Out[Array[float]]):
    angle : float = starts[thread_id()]
    speed : float
    h : float = 0.05
    a : float
    b : float
    c : float
    d : float
    speed_b : float
    speed_c : float
    speed_d : float
    step : int
    while (step < count, max_iter := 1000):
        a = -sin(angle) - drag * speed
        speed_b = speed + 0.5 * h * a
        b = -sin(angle + 0.5 * h * speed) - drag * speed_b
        speed_c = speed + 0.5 * h * b
        c = -sin(angle + 0.5 * h * speed_b) - drag * speed_c
        speed_d = speed + h * c
        d = -sin(angle + h * speed_c) - drag * speed_d
        angle = angle + h / 6 * (speed + 2 * (speed_b + speed_c) + speed_d)
        speed = speed + h / 6 * (a + 2 * (b + c) + d)
        step = step + 1
    ends[thread_id()] = angle


@simd
def potential(coordinates : In[Array[float]], softness : In[float], count : In[int], energies : Out[Array[float]]):
    i : int = thread_id()
    x : float = coordinates[3 * i]
    y : float = coordinates[3 * i + 1]
    z : float = coordinates[3 * i + 2]
    dx : float
    dy : float
    dz : float
    total : float
    j : int
    while (j < count, max_iter := 1000):
        dx = coordinates[3 * j] - x
        dy = coordinates[3 * j + 1] - y
        dz = coordinates[3 * j + 2] - z
        total = total + 1 / sqrt(dx * dx + dy * dy + dz * dz + softness)
        j = j + 1
    energies[i] = total


d_swing = rev_diff(swing)
d_potential = rev_diff(potential)
