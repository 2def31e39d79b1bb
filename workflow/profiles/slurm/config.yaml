# A Snakemake profile that submits each job to SLURM. Rules declare their own threads and memory.
# Copy this folder to add your site's partition and account under default-resources.
executor: slurm
jobs: 100
latency-wait: 60
default-resources:
  runtime: 120  # minutes
