# shellcheck shell=bash
# Is sourced, from the root of the checkout.
conda_envs=$PWD/build/conda

# Takes a name and conda-forge's packages. Installs those once, and prints their folder.
conda_env() {
  local folder=$conda_envs/$1
  if [[ $(cat "$folder/packages" 2>/dev/null) != "${*:2}" ]]; then
    command -v micromamba >/dev/null ||
      { echo "This needs micromamba: https://mamba.readthedocs.io" >&2 && return 1; }
    micromamba create -q -y -p "$folder" -c conda-forge --override-channels "${@:2}" >&2 || return 1
    echo "${*:2}" >"$folder/packages"
  fi
  echo "$folder"
}
