#!/bin/bash
# Evolve on every task of a SLURM allocation, and go on after each requeue until finished.
#
#     sbatch problems/cluster/slurm_job.sh heartbeats.csv --generations 500
#
# The arguments are those of `deap-imbalance evolve`, which must be on the PATH at submission.
#
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=10
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# A requeued job keeps its number. Set RUN to continue the folder of another job.
run=${RUN:-results/job-$SLURM_JOB_ID}
options=(--scoop -1 --no-plots)

# A run folder holds only names, so resuming needs the plug-ins again.
previous=
for argument in "$@"; do
    [[ $previous == --plugin ]] && options+=(--plugin "$argument")
    [[ $argument == --plugin=* ]] && options+=("$argument")
    previous=$argument
done

# In the background, because the shell handles a signal only while it is in `wait`.
if [[ -f $run/run.json ]]; then
    deap-imbalance resume "$run" "${options[@]}" &
else
    deap-imbalance evolve "$@" --out "$run" --overwrite "${options[@]}" &
fi
pid=$!

# Two minutes before the limit: stop, which saves the last whole generation, and queue again.
stop_and_requeue() {
    kill -TERM "$pid"
    wait "$pid" || scontrol requeue "$SLURM_JOB_ID"
    exit
}
trap stop_and_requeue USR1
wait "$pid"
