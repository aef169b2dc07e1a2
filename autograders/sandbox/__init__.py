"""The code that shares a process with students' code, and the fence around that process.

The fork server imports this package as plain `sandbox`, so that nothing else of `autograders` is in
the memory that a kernel inherits. It must therefore use relative imports only.
"""
