"""Language models behind one method. A backend is imported only when it is chosen."""
