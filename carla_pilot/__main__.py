from carla_pilot.main import main

if __name__ == "__main__":
    main()
