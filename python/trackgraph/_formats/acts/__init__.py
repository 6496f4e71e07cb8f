"""The files of ACTS, and those of ColliderML, which ACTS wrote."""
