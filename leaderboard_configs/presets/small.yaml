# Trains on two CPU cores. A weights file keeps its own copy of `policy`.
policy:
  rig:
    cameras:
      - {id: rgb, x_m: 0.0, y_m: 0.0, z_m: 2.0, yaw_deg: 0, fov_deg: 70}
      - {id: rgb_left, x_m: 0.0, y_m: -0.4, z_m: 2.0, yaw_deg: -60, fov_deg: 80}
      - {id: rgb_right, x_m: 0.0, y_m: 0.4, z_m: 2.0, yaw_deg: 60, fov_deg: 80}
    image_width_px: 256
    image_height_px: 128
    jpeg_quality: 90
    lidar: {x_m: 0.0, y_m: 0.0, z_m: 2.3, yaw_deg: 0}
    target_spacing_m: 50
  extent: {behind_m: 8, ahead_m: 40, side_m: 16}
  replan_s: 0.25
  history_s: 0.5
  image_channels: 40
  bev_channels: 32
  planner_channels: 256
  mode_speeds_mps: [0.0, 1.0, 2.0, 3.2, 4.5, 5.8, 7.0, 8.3]
training:
  epochs: 6
  batch_size: 32
  learning_rate: 0.002
  weight_decay: 0.02
  validation_share: 0.03
