# Each work item walks a row of its own length, and reads its output back.
@simd
def scan(rows : In[Array[Array[float]]], widths : In[Array[int]], out : Out[Array[Array[float]]]):
    me : int = thread_id()
    k : int = 1
    out[me][0] = rows[me][0] * rows[0][0]
    while (k < widths[me], max_iter := 4):
        out[me][k] = out[me][k - 1] * rows[me][k]
        k = k + 1

d_scan = rev_diff(scan)

#! check: ok
#! run: scan rows=[[1.5],[2,-1,0.5],[3,0.25]] widths=[1,3,2] out=[[1],[0.5,1,2],[-1,3]] --work 3 -> {"out": [[2.25], [3.0, -3.0, -1.5], [4.5, 1.125]]}
#! run: d_scan rows=[[1.5],[2,-1,0.5],[3,0.25]] widths=[1,3,2] out=[[1],[0.5,1,2],[-1,3]] --work 3 -> {"_drows": [[-0.75], [-2.25, 6.0, -6.0], [-0.375, 13.5]], "_dwidths": [0, 0, 0]}
#! run: scan rows=[[1.5],[2,-1],[3]] widths=[1,3,1] out=[[0],[0,0,0],[0]] --work 3 -> error @ 8
