"""Phones and emulators, reached through an adb server. docs/android.md describes the whole."""
