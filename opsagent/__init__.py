"""An assistant for people on call.

The public interface is the command line, the YAML formats and the HTTP routes. In Python it is
`__version__` alone: every module in this package is internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
