"""Built-in classes: finite ones on a grid, and the two infinite ones of Golowich's talk."""
