// Solve the assignment problem on a sparse bipartite graph, by successive shortest augmenting paths.

const MIN_COST_GAIN = 1e-9; // A smaller gain is a rounding error, and following it could loop for ever.

/**
 * Pair rows with columns at the lowest total cost, and return a Map from column to row.
 * `costs` maps each row to a Map from its possible columns to their costs. A row that stays
 * unpaired costs `unpairedCost`.
 */
export function cheapestAssignment(costs, unpairedCost) {
  // Each row gets a dummy column of its own, which stands for staying unpaired.
  const edges = new Map([...costs].map(([row, columns]) => [row, new Map([...columns, [Symbol(), unpairedCost]])]));
  const [rowOf, columnOf] = [new Map(), new Map()];
  for (const newRow of edges.keys()) {
    const paths = shortestPaths(newRow, edges, rowOf);
    const freeColumns = [...paths.keys()].filter((column) => !rowOf.has(column));
    let column = freeColumns.reduce((best, each) => (paths.get(each).cost < paths.get(best).cost ? each : best));
    while (column !== undefined) {
      const { row } = paths.get(column);
      const vacated = columnOf.get(row);
      rowOf.set(column, row);
      columnOf.set(row, column);
      column = vacated;
    }
  }
  return new Map([...rowOf].filter(([column]) => typeof column !== "symbol"));
}

/**
 * Run Bellman-Ford from an unpaired row, along paths on which each row displaces the next.
 * The result maps each column that is reached to the path's cost and the row that would take it.
 */
function shortestPaths(startRow, edges, rowOf) {
  const paths = new Map();
  const queue = [[startRow, 0]];
  for (const [row, costSoFar] of queue) {
    for (const [column, edgeCost] of edges.get(row)) {
      const cost = costSoFar + edgeCost;
      if (cost > (paths.get(column)?.cost ?? Infinity) - MIN_COST_GAIN) continue;
      paths.set(column, { cost, row });
      const displaced = rowOf.get(column);
      if (displaced !== undefined) queue.push([displaced, cost - edges.get(displaced).get(column)]);
    }
  }
  return paths;
}
