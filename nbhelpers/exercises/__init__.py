"""Checks for the lessons' exercises, a module for each lesson. They explain, and never raise."""
