# A picture's cell is found from its row and column, and its neighbours' adjoints are summed.
@simd
def blur(width : In[int], x : In[Array[float]], y : Out[Array[float]]):
    row : int = thread_id() / width
    column : int = thread_id() - row * width
    if row > 0 and column > 0:
        y[row * width + column] = x[(row - 1) * width + column] * x[row * width + column - 1]

d_blur = rev_diff(blur)

#! check: ok
#! run: blur width=4 x=[1,2,3,4,5,6,7,8,9,10,11,12] y=[1,1,1,1,1,2,3,4,1,-1,-2,-3] --work 12 -> {"y": [1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 18.0, 28.0, 1.0, 54.0, 70.0, 88.0]}
#! run: d_blur width=4 x=[1,2,3,4,5,6,7,8,9,10,11,12] y=[1,1,1,1,1,2,3,4,1,-1,-2,-3] --work 12 -> {"_dwidth": 0, "_dx": [0.0, 10.0, 18.0, 28.0, 4.0, 0.0, -4.0, -33.0, -6.0, -14.0, -24.0, 0.0]}
