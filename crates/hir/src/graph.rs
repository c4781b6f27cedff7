//! Cycles in a graph, found without recursion.

/// The strongly connected components, each sorted, and each after all those that it reaches.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // For a node on `open`, the lowest position on `open` that it is known to reach.
    let mut low = vec![UNSEEN; edges.len()];
    let (mut open, mut found) = (Vec::new(), Vec::new());
    let mut path: Vec<(usize, usize, std::slice::Iter<usize>)> = Vec::new();
    for root in 0..edges.len() {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.filter(|&node| low[node] == UNSEEN) {
                low[node] = open.len();
                path.push((node, open.len(), edges[node].iter()));
                open.push(node);
            } else if let (Some(reached), Some(&(node, ..))) = (next, path.last()) {
                low[node] = low[node].min(low[reached]);
            }
            let Some((node, position, successors)) = path.last_mut() else {
                break;
            };
            next = successors.next().copied();
            if next.is_none() {
                if low[*node] == *position {
                    let mut component = open.split_off(*position);
                    component.iter().for_each(|&member| low[member] = DONE);
                    component.sort_unstable();
                    found.push(component);
                }
                next = path.pop().map(|(node, ..)| node);
            }
        }
    }
    found
}

pub fn is_cycle(component: &[usize], edges: &[Vec<usize>]) -> bool {
    component.len() > 1 || edges[component[0]].contains(&component[0])
}

#[test]
fn components_come_after_what_they_reach() {
    let edges = [vec![1], vec![2, 3], vec![0], vec![4], vec![4], vec![3, 0]];
    assert_eq!(
        components(&edges),
        [vec![4], vec![3], vec![0, 1, 2], vec![5]]
    );
}
