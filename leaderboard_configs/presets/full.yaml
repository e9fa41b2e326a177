# Needs a GPU to train. facebook/dinov2-small is the choice of backbone that is not gated.
policy:
  rig:
    cameras:
      - {id: rgb, x_m: 1.5, y_m: 0.0, z_m: 1.6, yaw_deg: 0, fov_deg: 90}
      - {id: rgb_left, x_m: 1.2, y_m: -0.5, z_m: 1.6, yaw_deg: -45, fov_deg: 90}
      - {id: rgb_right, x_m: 1.2, y_m: 0.5, z_m: 1.6, yaw_deg: 45, fov_deg: 90}
    image_width_px: 768
    image_height_px: 384
    jpeg_quality: 90
    lidar: {x_m: 0.0, y_m: 0.0, z_m: 2.3, yaw_deg: 0}
    target_spacing_m: 50
  replan_s: 0.25
  compile_on_gpu: true
  scene:
    extent: {behind_m: 0, ahead_m: 64, side_m: 32}
    history_s: 0.5
    image:
      frozen_backbone: facebook/dinov3-vits16plus-pretrain-lvd1689m
      backbone_layers: [3, 6, 12]
      widest_px: 1024
      channels: 384
      heads: 6
      trunk_layers: 3
      neck_blocks: 2
      frustum_depths: 165
      head_channels: 128
    lidar:
      voxel_m: 0.5
      band_edges_m: [-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8]
      voxel_channels: 8
      column_channels: [64, 32]
    bev:
      cell_m: 2.0
      cell_channels: [384]
      channels: 384
      heads: 6
      query_heights: 111
      image_layers: 2
      history_layers: 2
      layers: 6
      registers: 4
      decoder_channels: [128, 64, 32]
      field_cell_m: 0.25
  planner:
    channels: 384
    heads: 8
    self_layers: 4
    mode_speeds_mps: [0.0, 1.5, 3.5, 6.0, 8.3, 11.1, 15.0, 20.0]
perception: {epochs: 10, batch_size: 32, learning_rate: 0.0004, weight_decay: 0.01}
driving: {epochs: 20, batch_size: 16, learning_rate: 0.0003, weight_decay: 0.01}
