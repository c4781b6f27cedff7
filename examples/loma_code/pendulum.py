"""A damped pendulum, and gradient descent on the length that brings it to a given angle."""

class Pendulum:
    length : float
    damping : float

class State:
    angle : float
    speed : float

# Semi-implicit Euler, which keeps the energy from drifting.
def step(pendulum : In[Pendulum], dt : In[float], state : Out[State]):
    pull : float = 9.81 / pendulum.length * sin(state.angle)
    state.speed = state.speed - dt * (pull + pendulum.damping * state.speed)
    state.angle = state.angle + dt * state.speed

def swing(pendulum : In[Pendulum], start : In[float], seconds : In[float]) -> State:
    state : State
    state.angle = start
    k : int = 0
    while (k < 1000, max_iter := 1000):
        step(pendulum, seconds / 1000, state)
        k = k + 1
    return state

def miss(pendulum : In[Pendulum], start : In[float], seconds : In[float], goal : In[float]) -> float:
    gap : float = swing(pendulum, start, seconds).angle - goal
    return gap * gap

d_miss = rev_diff(miss)

# Gives the pendulum whose angle after `seconds` is `goal`.
def fit_length(pendulum : In[Pendulum], start : In[float], seconds : In[float],
               goal : In[float]) -> Pendulum:
    slope : Pendulum
    unused : Array[float, 3]
    k : int = 0
    while (k < 200, max_iter := 200):
        slope.length = 0.0
        d_miss(pendulum, slope, start, unused[0], seconds, unused[1], goal, unused[2], 1.0)
        pendulum.length = pendulum.length - 0.5 * slope.length
        k = k + 1
    return pendulum
