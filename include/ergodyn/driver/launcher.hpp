// Reads from the environment how a launcher, such as mpirun or srun, has started this process.
#pragma once

namespace ergodyn::driver {

/// The number of ranks that the launcher has started; 1 without a launcher. If the launcher does
/// not export that number, this is a lower bound.
long launcher_ranks();

/// Whether there are, or may be, other ranks. If the launcher exports only the rank, only MPI can
/// tell rank 0 that it is not alone.
bool may_have_other_ranks();

}  // namespace ergodyn::driver
