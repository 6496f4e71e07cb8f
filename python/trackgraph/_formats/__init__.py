"""Reading and writing files. Each format has a module or a folder, and all build on tables/."""
