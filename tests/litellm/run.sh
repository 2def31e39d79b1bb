#!/usr/bin/env bash
# `tactgate sample` behind a real LiteLLM proxy with its cache on, in front of the scripted server.
#
# Name the `litellm` program of an environment that has litellm[proxy]. Both servers listen on
# 127.0.0.1 alone, and the proxy is told to use its own lists and to send no telemetry.
#
#   uv run --extra sample tests/litellm/run.sh /path/to/venv/bin/litellm
set -euo pipefail
litellm=$(realpath "$1")
tests=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
cd "$scratch"
trap 'kill $(jobs -p); wait; rm -rf "$scratch"' EXIT
unset OPENAI_API_KEY

# A model with items of every difficulty, whose every reply is drawn afresh.
PYTHONPATH="$tests/sampling" python - >upstream.url <<'PYTHON' &
import random
import signal

import loopback


def model(request, number):
    item = int(request["messages"][0]["content"])
    right = random.random() < random.Random(item).betavariate(1, 0.6)
    answer = item if right else item + random.randint(1, 5)
    choice = loopback.choice(f"The answer is {answer}.", logprobs=[-random.random()])
    choice["logprobs"]["content"][0] |= {"bytes": None, "top_logprobs": []}
    return loopback.ok(choice, total_tokens=12)


server = loopback.Server()
server.script = loopback.with_ids(model)
print(server.url, flush=True)
signal.pause()
PYTHON
timeout 60 bash -c 'until [ -s upstream.url ]; do sleep 0.2; done'
upstream=$(cat upstream.url)

cat >proxy.yaml <<YAML
model_list:
  - model_name: m
    litellm_params: {model: openai/m, api_base: "$upstream", api_key: none}
litellm_settings: {cache: true, cache_params: {type: local}, telemetry: false}
YAML
LITELLM_MASTER_KEY=sk-$(python -c 'import secrets; print(secrets.token_hex(32))')
export LITELLM_MASTER_KEY
LITELLM_LOCAL_MODEL_COST_MAP=True LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True \
    LITELLM_LOCAL_BLOG_POSTS=True LITELLM_LOCAL_AUTOROUTER_PRESETS=True \
    LITELLM_LOCAL_POLICY_TEMPLATES=True \
    "$litellm" --config proxy.yaml --host 127.0.0.1 --port 0 --telemetry False >proxy.log 2>&1 &
until grep -qs "Uvicorn running on" proxy.log; do
    kill -0 $! || { cat proxy.log; exit 1; }
    sleep 1
done
proxy=$(grep "Uvicorn running on" proxy.log | grep -o 'http://127.0.0.1:[0-9]*')/v1

questions() { echo item_id,question,gold; seq "$1" "$2" | sed 's/.*/q&,&,&/'; }
questions 1 400 >study.csv
questions 1001 1200 >live.csv

tactgate sample study.csv --base-url "$upstream" --model m --samples 8 -o study
echo 'stopping: {keep: 0.95}' >>study/config.yaml
tactgate run --directory study --cores 1 >/dev/null 2>&1
live=(tactgate sample live.csv --base-url "$proxy" --api-key-env LITELLM_MASTER_KEY
    --model m --policy study/results/frozen -o live)

echo "Behind the cache:"
if "${live[@]}" 2>stopped.log; then
    echo "the cache went unnoticed"
    exit 1
fi
cat stopped.log
grep -q 'a cache is answering' stopped.log
test ! -e live/decisions.parquet

echo "Behind the cache, with a seed for each request:"
"${live[@]}" --seed 0
python - <<'PYTHON'
import pandas as pd

drawn = pd.read_parquet("live/trajectories.parquet")
assert not drawn.duplicated(["item_id", "confidence"]).any(), "a copy was kept"
decided = pd.read_parquet("live/decisions.parquet").merge(pd.read_parquet("live/gold.parquet"))
accepted = decided[decided["decision"] == "ACCEPT"]
wrong = (accepted["answer"] != accepted["gold"]).sum()
print(f"{len(accepted)} of {len(decided)} accepted, {wrong} of them wrong.")
PYTHON
