# The second build system of this project; build_wheel.py runs it.
RPATH = ["-Wl,-rpath,$$ORIGIN"]

cc_library(
    name = "gauss",
    srcs = ["third_party/gauss/gauss.c"],
    hdrs = ["third_party/gauss/gauss.h"],
    includes = ["third_party/gauss"],
)

cc_library(
    name = "headers",
    hdrs = glob(["src/*.hpp"]),
)

cc_binary(
    name = "libquad_kernels.so",
    srcs = ["src/kernels.cpp"],
    linkshared = True,
    deps = [":headers"],
)

cc_binary(
    name = "libquad_core.so",
    srcs = ["src/integrate.cpp", ":libquad_kernels.so"],
    linkopts = RPATH,
    linkshared = True,
    deps = [":gauss", ":headers"],
)

cc_binary(
    name = "_quad.so",
    srcs = ["src/module.cpp", ":libquad_core.so", ":libquad_kernels.so"],
    linkopts = RPATH,
    linkshared = True,
    deps = [":headers", "@python//:headers"],
)
