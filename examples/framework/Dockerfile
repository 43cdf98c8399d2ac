ARG BASE=quay.io/pypa/manylinux_2_28_x86_64
ARG INSTALLER=docker.io/mambaorg/micromamba
FROM ${INSTALLER} AS installer

FROM ${BASE}
COPY --from=installer /bin/micromamba /usr/local/bin/
ARG ACCELERATOR
RUN micromamba create --yes --quiet --prefix /opt/cuda --channel conda-forge \
      cuda-nvcc-impl cuda-cudart-static "cuda-version=${ACCELERATOR#cuda}" \
 && micromamba clean --yes --quiet --force-pkgs-dirs
