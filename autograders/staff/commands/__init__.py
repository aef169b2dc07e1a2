"""The commands, a module for each room. They import late, so that help is instant."""
