# Starting MPI jobs on this machine alone: as any user, on any number of cores, over loopback.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo

# MPI libraries keep memory to the end, which is not weir's leak.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0

mpiexec=${MPIEXEC:-mpiexec}
command -v "$mpiexec" >/dev/null || skip "no MPI launcher"
# Open MPI before 5 otherwise insists on finding ssh.
if [[ $("$mpiexec" --version 2>&1) =~ (Open\ MPI|OpenRTE)\)\ [1-4]\. ]]; then
    export OMPI_MCA_plm=isolated
fi

# on_ranks COUNT COMMAND...
on_ranks() {
    timeout 300 "$mpiexec" -n "$@" </dev/null
}
