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
  replan_s: 0.25
  scene:
    extent: {behind_m: 16, ahead_m: 48, side_m: 20}
    history_s: 0.5
    image:
      frozen_backbone: null
      widest_px: 512
      channels: 40
      heads: 2
      trunk_layers: 0
      neck_blocks: 0
      frustum_depths: 4
      head_channels: 32
    lidar:
      voxel_m: 0.5
      band_edges_m: [-1.5, 0.075, 0.305, 1.205, 3.005]  # road, kerb, low, high
      voxel_channels: 4
      column_channels: [16]
    bev:
      cell_m: 1.0
      cell_channels: [32, 48, 64]
      channels: 64
      heads: 2
      query_heights: 2
      image_layers: 0
      history_layers: 1
      layers: 2
      registers: 4
      decoder_channels: [48, 24]
      field_cell_m: 0.5
  planner:
    channels: 160
    heads: 4
    self_layers: 1
    mode_speeds_mps: [0.0, 1.2, 2.6, 4.2, 6.2, 8.3, 10.2, 12.0]
perception: {epochs: 4, batch_size: 32, learning_rate: 0.002, weight_decay: 0.02}
driving: {epochs: 6, batch_size: 32, learning_rate: 0.0015, weight_decay: 0.02}
