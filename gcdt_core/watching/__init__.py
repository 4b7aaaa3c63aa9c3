"""Following a plant's installed sensors, and sending the robot when they stop looking healthy.

`fitting` learns a `Watch`, and `detection` applies it to one stream and raises alarms. `trips`
turns those into inspections, and `monitor_events` says what has changed. `monitor` joins the three,
and `watcher` gives every `PlantModel` one.
"""
