# A declaration gives a type, and a zero.
class Point:
    x : float
    y : float

def point(x : In[float], y : In[float]) -> Point:
    p : Point
    p.x = x
    p.y = y
    return p

def fill(out : Out[float]):
    out = out + 1.0

def f(x : In[float], n : In[int]) -> float:
    both : float = 0.0
    one : float
    earlier : float
    widened : float
    filled : float
    noted : float  # In metres.
    copy : Point
    q : Point
    q.x = 1
    q.y = q.x
    if x > 0.0:
        both = 1
        one = x
    else:
        both = 2
    widened = n
    noted = widened / 2
    fill(filled)
    while (n > 0, max_iter := 9):
        both = both + earlier + x
        earlier = x
        n = n - 1
    copy = point(both, one)
    return copy.x + copy.y + noted + filled + q.y

#! check: ok
#! run: f x=0.5 n=3 -> {"return": 7.5}
#! run: f x=-0.5 n=1 -> {"return": 4.0}
