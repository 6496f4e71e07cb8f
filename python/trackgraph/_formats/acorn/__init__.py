"""The files of acorn, the framework of GNN4ITk."""
