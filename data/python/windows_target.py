"""Runs as sitecustomize, and makes a Linux Python give build backends the facts of a Windows one."""

import importlib.machinery
import json
import os
import sysconfig

with open(os.path.join(os.path.dirname(__file__), "target.json"), encoding="utf-8") as file:
    target = json.load(file)

suffix = f".{target['tag']}.pyd"
include = os.path.join(target["home"], "include")
# Imports go by a list of their own, so the build's tools still load.
importlib.machinery.EXTENSION_SUFFIXES[:] = [suffix, ".pyd"]
sysconfig.get_config_vars().update(
    EXT_SUFFIX=suffix,
    SOABI=target["tag"],
    SHLIB_SUFFIX=".dll",
    INCLUDEPY=include,
    CONFINCLUDEPY=include,
    LIBDIR=os.path.join(target["home"], "libs"),
    LDLIBRARY=target["library"] + ".lib",
    LIBRARY=target["library"] + ".lib",
    MULTIARCH="",
    Py_ENABLE_SHARED=0,
    CFLAGS="",
    CCSHARED="",
    LDFLAGS="",
    SIZEOF_LONG=4,
    SIZEOF_WCHAR_T=2,
)
