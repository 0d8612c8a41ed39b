package meter

// BenchClient is the client label of a model benchmark's rows. They are demo traffic, and no limit counts them.
const BenchClient = "(bench)"
