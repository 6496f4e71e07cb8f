"""The files of module maps, as acorn, ModuleMapGraph and ACTS have them."""
