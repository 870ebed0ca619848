"""Checks for the lessons' exercises, a module for each lesson. They raise only in homework."""
