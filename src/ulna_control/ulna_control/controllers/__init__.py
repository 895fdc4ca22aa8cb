"""The controllers behind the modes."""
