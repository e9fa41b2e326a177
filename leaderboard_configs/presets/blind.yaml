# The baseline: `small`'s planner, given only the car's motion and the target points.
policy:
  rig:
    cameras: []
    image_width_px: 256
    image_height_px: 128
    jpeg_quality: 90
    lidar: null
    target_spacing_m: 50
  replan_s: 0.25
  scene: null
  planner:
    channels: 160
    heads: 4
    self_layers: 1
    mode_speeds_mps: [0.0, 1.2, 2.6, 4.2, 6.2, 8.3, 10.2, 12.0]
driving: {epochs: 6, batch_size: 32, learning_rate: 0.0015, weight_decay: 0.02}
