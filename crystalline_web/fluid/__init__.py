"""What every screen of Fluid stands on: the frame, styles, scripts, headers and error pages."""
