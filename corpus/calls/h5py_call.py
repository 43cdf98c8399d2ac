"""Writes a compressed data set, and reads it back."""

import tempfile

import h5py

with tempfile.TemporaryDirectory() as folder:
    with h5py.File(f"{folder}/data.h5", "w") as file:
        file.create_dataset("numbers", data=list(range(1000)), compression="gzip")
    with h5py.File(f"{folder}/data.h5") as file:
        assert file["numbers"][:].sum() == 499_500
