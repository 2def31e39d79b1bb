"""`snakemake --lint`, less its wish for a per-rule environment: the project is one environment."""

import re
import subprocess
import sys

ALLOWED = "Specify a conda environment or container for each rule."

lint = subprocess.run(["snakemake", "--lint"], capture_output=True, text=True, check=False)
output = lint.stdout + lint.stderr
messages = re.findall(r"^ +\* (.*):$", output, re.MULTILINE)
if set(messages) - {ALLOWED} or (lint.returncode and not messages):
    sys.exit(output)
print("snakemake --lint found nothing else.")
